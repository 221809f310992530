"""The model writer: recaps by a language model, checked against the messages that they cite."""
