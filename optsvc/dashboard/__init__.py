"""The Optuna dashboard, behind a gate."""
