"""Laws by name."""

from rheoid.models.solids.learned import LEARNED

LAWS = {law.name: law for law in (LEARNED,)}
