"""Judge a fit, and measure its distances, their unit and their standard errors."""
