"""Makes renamed copies and twins of JavaScript programs."""
