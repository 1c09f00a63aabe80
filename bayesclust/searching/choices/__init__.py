"""The climber for choices. A Gaussian approximation proposes, and the choices score."""
