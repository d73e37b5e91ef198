"""Invented replies that tests of parsing and of collecting share."""

GRID = """<html><table id="menu"></table><table class="t" id="grid"><thead>
<tr><th>Organization Name</th><th>Reported Date</th>
<th>Date(s) of Breach</th><th>Date(s) of Discovery of Breach</th>
<th>Notice Sent</th><th>Number Affected</th></tr></thead>
<tr><td><a href="/1">Norvale</a></td><td>12/31/2021</td><td>1/12/2021 - 3/1/2021</td>
<td></td><td>1/1/2022</td><td></td></tr></table>"""
