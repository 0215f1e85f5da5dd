"""The weight of type BC, its moments and its skew Gram matrices."""
