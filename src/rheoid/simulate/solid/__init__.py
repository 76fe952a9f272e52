"""Drive a solid's law along paths of deformation or load."""
