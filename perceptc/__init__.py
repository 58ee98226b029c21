"""From a CSV of sensor readings to one C header, checked on the chip bit for bit."""
