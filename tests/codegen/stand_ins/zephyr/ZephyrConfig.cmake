include("$ENV{ZEPHYR_BASE}/../settings.cmake")
project(Zephyr-Kernel C)
add_app("$ENV{ZEPHYR_BASE}" prj.conf)
