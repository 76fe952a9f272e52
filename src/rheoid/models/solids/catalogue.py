"""Laws by name."""

from rheoid.models.solids.buckley import BUCKLEY
from rheoid.models.solids.hybrid import HYBRID
from rheoid.models.solids.learned import LEARNED

LAWS = {law.name: law for law in (BUCKLEY, HYBRID, LEARNED)}
