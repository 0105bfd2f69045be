"""Work that runs away from the serving process."""
