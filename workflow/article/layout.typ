// What the parts of the article share. `run` holds all that comes from the results.
#let run = json("run.json")
#let horizon = run.horizon
#let (mean, width, dim, size) = ($hat(mu)$, $hat(sigma)$, $tilde(d)$, $norm(theta^*)$)
#let has(claim) = claim in run.claims
#let verdict(claim) = run.claims.at(claim).verdict
#let part(claim, name) = run.claims.at(claim).parts.find(each => each.part == name)
#let supported(claim) = has(claim) and verdict(claim) == "supported"
#let plays(..kinds) = kinds.pos().any(kind => kind in run.kinds)

// Text from the results, in which x^(y) is a power and a few symbols are mathematics.
#let said(words) = {
  show regex("\^\([^()]*\)"): found => super(typographic: false, found.text.slice(2, -1))
  show regex("⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+"): found => super(typographic: false, found.text.clusters().map(
    digit => if digit == "⁻" { "−" } else { str("⁰¹²³⁴⁵⁶⁷⁸⁹".clusters().position(d => d == digit)) }
  ).join())
  show "‖θ*‖": $norm(theta^*)$
  show "d̃": $tilde(d)$
  show "ᵢ": sub(typographic: false, [i])
  show "'": "’"
  show " = ": "\u{a0}=\u{a0}"
  words
}
// A number that a claim measured.
#let measured(claim, name, key) = said(part(claim, name).numbers.at(key))
#let listed(words) = words.join(", ", last: " and ")

#let ruled(columns, align, header, cells, size: 8.5pt, gap: 4pt) = {
  set text(size: size)
  set par(justify: false)
  table(
    columns: columns, align: align, stroke: none, inset: (x: gap, y: 2.8pt),
    table.hline(stroke: 0.8pt),
    table.header(..header.map(cell => table.cell(align: bottom, cell))),
    table.hline(stroke: 0.4pt),
    ..cells,
    table.hline(stroke: 0.8pt),
  )
}

// A table from the results, which is a list of columns.
#let from-run(columns, ..options) = ruled(
  columns.len(),
  columns.map(column => if column.numeric { right } else { left }),
  columns.map(column => said(column.header)),
  range(columns.first().cells.len()).map(row => columns.map(column => {
    let cell = said(column.cells.at(row))
    if row in column.at("bold", default: ()) { strong(cell) } else { cell }
  })).flatten(),
  ..options,
)

#let claim-figure(claim, placement: auto) = figure(
  image("claim_" + claim + ".pdf"), caption: said(run.claims.at(claim).caption), placement: placement,
)
#let statement(title, body) = block(
  above: 1em, below: 1em, width: 100%, breakable: false, [*#title.* #emph(body)],
)
#let qed = [#h(1fr)$square.filled$]
