"""The one learner behind ID3, C4.5 and CART, and its exact leave-one-out."""
