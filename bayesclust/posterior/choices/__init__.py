"""The posterior of a fit to choices: everyone's weights, or a hierarchy of people's."""
