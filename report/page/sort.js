const table = document.getElementById("trials");
for (const heading of table.tHead.rows[0].cells) {
  heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const keyed = [...table.tBodies[0].rows].map((row) => {
      const cell = row.cells[heading.cellIndex];
      return { row, key: "value" in cell.dataset ? Number(cell.dataset.value) : cell.textContent };
    });
    keyed.sort((a, b) => sign * ((a.key > b.key) - (a.key < b.key)));
    table.tBodies[0].replaceChildren(...keyed.map(({ row }) => row));
  });
}
