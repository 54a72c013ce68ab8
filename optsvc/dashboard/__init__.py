"""The live pages and the Optuna dashboard, behind one gate."""
