"""Named distributions: densities and supports only."""

from jeffsym.families import counts, half_line, line, vectors
from jeffsym.families.family import Family

FAMILIES: dict[str, Family] = {
    family.name: family for table in (line, half_line, counts, vectors) for family in table.FAMILIES
}
