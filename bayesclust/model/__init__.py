"""The model: observations ~ Family(Rule(features, weights of the observation's source))."""
