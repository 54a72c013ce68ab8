"""What models see of the loads and of earlier readings."""
