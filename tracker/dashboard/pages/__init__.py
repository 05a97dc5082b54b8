"""The screens. Each draws a `View` into lines of text, and keeps its own cursor."""
