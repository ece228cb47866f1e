"""The OpenAPI document: the two services' own, with what holds for every route added once."""
