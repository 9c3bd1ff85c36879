"""What a study is to learn. `goal.py` says what a new goal must provide."""
