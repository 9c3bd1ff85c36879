"""What is being asked: inputs, their measure, where runs may be made, and the results."""
