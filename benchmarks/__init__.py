"""Times voxscreen beside its peers in one run, since only ratios hold on a shared machine."""
