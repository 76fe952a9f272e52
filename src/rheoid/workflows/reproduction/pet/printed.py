"""What the paper prints, and where this study differs from it."""

TITLE = (
    "A Hybrid Artificial Neural Network Approach for Modeling the Behavior of Polyethylene "
    "Terephthalate (PET) Under Conditions Applicable to Stretch Blow Molding"
)
# Table 2, in percent. It has no row for P8N6T105.
ERRORS = {"P8N2T95": 1.37, "P8N6T95": 1.16, "P8N2T100": 2.14, "P8N6T100": 2.42}
ERRORS |= {"P8N2T105": 2.57, "P8N6T110": 2.00, "P8N6T115": 4.14}
# Table 3: the Buckley model's and the hybrid's.
DISTANCES = {"P8N2T110": (8.11, 6.21), "P8N2T115": (12.39, 8.83)}

DEPARTURES = [
    "The paper's 850 curves are not public. These are simulated with the Buckley model and have no "
    "noise. That model is therefore the truth here, and the hybrid is given its exact bond arm.",
    "The preform is the project's own, 80 mm long. The air and the rod's travel are the paper's.",
    "Each curve is the Buckley model's stress along the path of a point on the middle surface.",
    "The blows at low flow last 0.79 s, as the paper's P8N2T110 does, and the others 0.25 s.",
    "The cameras are taken to see the wall from 20% to 90% of its length. That range ends at "
    "the lower and upper points.",
    "Equation 16 divides by a stress that starts at zero. As in solid fit, it leaves out stretches "
    "within 0.1 of rest and stresses under 3% of the curve's peak.",
    "Table 3 has no unit. Millimetres are assumed.",
]
