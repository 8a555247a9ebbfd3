"""Decision-tree studies: ID3, C4.5 and CART, exact leave-one-out, and a report."""
