"""Prepares a header so that any one of many faults can be planted in it while it runs."""

import ctypes
import re

_TABLE = re.compile(r"static const \w+ (\w+)\[\] MODEL_FLASH_ = \{([^}]*)\};")
_READS = """
int site = -1, step;
#define FAULT(number) (site == (number) ? step : 0)
#define MODEL_INT_(type, table, i) ((int32_t)(table)[i] + FAULT(table##_site + (int)(i)))
#define MODEL_FLOAT_(table, i) moved((table)[i], FAULT(table##_site + (int)(i)))
static float moved(float x, int by) {
    union { float f; int i; } u = {x};
    u.i += x ? by : 0;
    return u.f;
}
"""


class Sites(list):
    """The kind and a description of each place that a fault can go."""

    def add(self, kind, about):
        """C that is 0 unless a fault is planted at this new site, and then its step."""
        self.append((kind, about))
        return f"FAULT({len(self) - 1})"

    def in_tables(self, text, names, start=""):
        """Make a site of each number in the tables of these names, from the text `start` on."""
        text = re.sub(r"#define MODEL_(INT|FLOAT)_\(.*\(\(table\)\[i\]\)", "", text)

        def table(found):
            items = found[2].split() if found[1] in names and found.start() >= at else []
            first = len(self) if items else 1 << 30
            self.extend((found[1], item) for item in items)
            return f"{found[0]} enum {{ {found[1]}_site = {first} }};"

        at = text.index(start)
        return _READS + _TABLE.sub(table, text)


def plant(library, site, step=1):
    """Move the number at one site by a step, and put every other right. -1 is no site."""
    ctypes.c_int.in_dll(library, "site").value = site
    ctypes.c_int.in_dll(library, "step").value = step
