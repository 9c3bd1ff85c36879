"""What a study believes about its outputs and its crashes, whatever its goal."""
