"""A game's prices: each venue's books as they stand, and the view of the market that they give at one moment."""

from models.books.book import Book, Pace
from models.books.offers import Offer, Problem
from models.books.store import Books
from models.books.view import Conditions, MarketView, QuotedResult

__all__ = ["Book", "Books", "Conditions", "MarketView", "Offer", "Pace", "Problem", "QuotedResult"]
