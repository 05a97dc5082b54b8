"""Text drawing with no knowledge of games: styled lines, boxes, tables, plots and the widget that shows them."""
