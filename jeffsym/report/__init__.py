"""Shows steps, expressions and regions as text, LaTeX, Markdown, JSON, plots and code."""
