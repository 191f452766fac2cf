-- Catalogue::add_document. As a script, it can be let pass when memory is full.
return call('HSETNX', KEYS[1], take(2))
