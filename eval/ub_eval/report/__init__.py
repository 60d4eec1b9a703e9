"""What stored results say: the gains, their projections, the tables, the plots and the page."""
