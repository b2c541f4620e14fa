"""Whether an answer's figures and dates came from somewhere, decided with no model."""
