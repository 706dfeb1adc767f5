"""A file for each model: its public function, its result and its printout."""
