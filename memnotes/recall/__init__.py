"""This package reads a query, ranks passages, packs them into a budget and renders them."""
