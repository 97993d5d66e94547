"""Self-contained HTML reports, with plots by Plotly."""
