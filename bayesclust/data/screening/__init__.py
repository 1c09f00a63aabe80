"""The checks that new data pass before anything is fitted to them, whatever their layout."""
