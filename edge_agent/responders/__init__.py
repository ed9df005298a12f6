"""Those who may answer a visitor's turn, a file each. `runtime/builder.py` has their order."""
