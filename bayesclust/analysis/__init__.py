"""Work that joins several fits, searches or posteriors."""
