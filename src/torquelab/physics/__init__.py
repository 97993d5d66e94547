"""A shared Model, a copyable State, and steps of it. native/ has the C++ that takes them."""
