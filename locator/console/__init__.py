"""The live map and the overview of all sites."""
