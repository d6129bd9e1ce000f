"""What is observed and held out, the link, node effects, and the one predictor with its losses."""
