"""The climber for any model, which refits at every change."""
