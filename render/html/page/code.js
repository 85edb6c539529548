/* The chosen function's source beside its instructions. Choosing a line marks its instructions. */
/* global Columns, Cost, Listing, baseName, formatCount, formatPercent, functionButton, html */
/* global shareCell, shownName */
/* exported CodePanel */

/** A list with more rows than this has its stretches with next to no cost folded. */
const MAX_UNFOLDED_ROWS = 150;
/** This many rows stay in sight on each side of one with a cost. */
const ROWS_AROUND_COST = 4;
/** A function's lines are shown with the neighbours that the page holds, up to this many. */
const MAX_NEIGHBOURS = 2, MAX_LINES_BETWEEN = 12;
const MAX_LOOPS_SHOWN = 4;

/** A row stays in sight if its total or self cost is this share of the function's largest. */
const MIN_WARM_SHARE = 0.02;

/** @typedef {{cost: CodeCost, make: () => HTMLElement}} CodeRow */

class CodePanel {
    /**
     * @param {Page} page
     * @param {string} packed It is unpacked when the panel is first shown.
     */
    constructor(page, packed) {
        this.page = page;
        this.packed = packed;
        /** @type {Listing | null} */
        this.listing = null;
        /** What is on screen. */
        this.shown = /** @type {unknown[]} */ ([]);
        /** The costs whose bars fill their cells. */
        this.most = {total: 0, self: 0};
        this.note = html("p", {id: "code-note"});
        this.source = html("div", {id: "source", class: "sheet"});
        this.assembly = html("div", {id: "assembly", class: "sheet"});
        this.element = html("div", {class: "panel"}, this.note,
            html("div", {class: "sides"}, this.source, this.assembly));
    }

    /**
     * @param {CodeCost} cost
     * @param {SourceLine | null} line
     * @param {string} label A line's number or an address, which chooses the line.
     * @param {HTMLElement} text
     */
    makeRow({total, self}, line, label, text) {
        const {profile, state} = this.page;
        const key = line ? `${line.file}:${line.number}` : "";
        const row = html("tr", {"data-line": key},
            shareCell(profile, total, this.most.total), shareCell(profile, self, this.most.self),
            html("td", {class: "number"}, !line ? label :
                html("button", {type: "button", title: "Mark the line's instructions"}, label)),
            text);
        row.addEventListener("click", () => {
            if (key && !String(getSelection()))
                state.change({line: state.view.line === key ? "" : key}, "line");
        });
        return row;
    }

    /**
     * @param {string} label Of the third column.
     * @param {HTMLElement} heading Of the fourth.
     * @param {CodeRow[]} rows
     * @param {string} noun What the rows are.
     */
    makeTable(label, heading, rows, noun) {
        const {most, page: {profile}} = this;
        const isWarm = rows.map(({cost: {total, self}}) =>
            total.weight > most.total * MIN_WARM_SHARE || self.weight > most.self * MIN_WARM_SHARE);
        const isShown = rows.map((_, at) => rows.length <= MAX_UNFOLDED_ROWS ||
            isWarm.slice(Math.max(at - ROWS_AROUND_COST, 0), at + ROWS_AROUND_COST + 1)
                .includes(true));
        const body = html("tbody");
        for (let from = 0, to = 0; from < rows.length; from = to) {
            while (to < rows.length && isShown[to] === isShown[from])
                to++;
            const stretch = rows.slice(from, to);
            /** @param {DocumentFragment} made */
            const unfold = made => {
                for (const row of stretch)
                    made.append(row.make());
                return made;
            };
            if (isShown[from] || stretch.length <= ROWS_AROUND_COST) {
                body.append(unfold(new DocumentFragment()));
                continue;
            }
            const sums = /** @type {const} */ (["total", "self"]).map(part => shareCell(profile,
                stretch.reduce((sum, {cost}) => sum.add(cost[part]), new Cost()), most[part]));
            const fold = html("tr", {class: "fold"}, ...sums, html("td"), html("td", {},
                html("button", {type: "button"}, `\u22ef ${formatCount(stretch.length)} ${noun}`)));
            fold.addEventListener("click", () => fold.replaceWith(unfold(new DocumentFragment())));
            body.append(fold);
        }
        return html("table", {class: "listing"}, html("thead", {}, html("tr", {},
            ...["Total", "Self", label].map(text => html("th", {class: "number"}, text)),
            heading)), body);
    }

    /**
     * @param {Listing} listing
     * @param {SourceLine[]} lines Of one file, in order.
     */
    makeFile(listing, lines) {
        const [{file}] = lines;
        const problem = listing.fileText(file, "problem");
        const known = new Map(lines.map(line => [line.number, line]));
        /** @type {Set<number>} */
        const numbers = new Set();
        lines.forEach(({number}, at) => {
            const gap = at ? number - lines[at - 1].number : Infinity;
            const before = gap <= MAX_LINES_BETWEEN ? gap : MAX_NEIGHBOURS;
            for (let near = number - before; near <= number + MAX_NEIGHBOURS; near++) {
                if (known.get(near)?.total.weight || listing.lineText(file, near) !== undefined)
                    numbers.add(near);
            }
        });
        const none = {total: new Cost(), self: new Cost()};
        const rows = [...numbers].sort((a, b) => a - b).map((number, at, all) => {
            const line = known.get(number) || null;
            return {cost: line || none, make: () => {
                const row = this.makeRow(line || none, line, number ? String(number) : "?",
                    html("td", {class: "code"}, listing.lineText(file, number) || ""));
                row.classList.toggle("after-break", !problem && all[at - 1] < number - 1);
                return row;
            }};
        });
        const path = listing.fileText(file, "path");
        return [html("p", {}, problem && `${path}: ${problem}`),
            this.makeTable("Line", html("th", {title: path}, baseName(path)), rows, "lines")];
    }

    /**
     * @param {Listing} listing
     * @param {SourceLine[]} lines
     */
    showSource(listing, lines) {
        const files = new Set(lines.sort((a, b) => b.total.weight - a.total.weight)
            .map(line => line.file));
        this.source.replaceChildren(...[...files].flatMap(file => this.makeFile(listing,
            lines.filter(line => line.file === file).sort((a, b) => a.number - b.number))));
        this.source.hidden = !files.size;
    }

    /**
     * Where an instruction came from: its line, and the function that was inlined, if any.
     * @param {Listing} listing
     * @param {number} index
     */
    describeOrigin(listing, index) {
        const {columns, frames} = listing;
        const frame = listing.instructions.frame[index] - 1;
        const place = frames.file[frame] ?
            `${baseName(listing.fileText(frames.file[frame], "path"))}:${frames.line[frame]}` : "";
        const name = frames.caller[frame] ? columns.string(frames.shown_name[frame]) : "";
        return `${place} ${shownName(this.page, name)}`.trim();
    }

    /**
     * @param {Listing} listing
     * @param {Instruction[]} instructions
     */
    showAssembly(listing, instructions) {
        const {columns, instructions: {text, target}} = listing;
        const rows = instructions.map((instruction, at) => ({
            cost: instruction,
            make: () => {
                const {address, index, line, loops} = instruction;
                const follows = at > 0 && instructions[at - 1].index === index - 1;
                const origin = this.describeOrigin(listing, index);
                const isNew = !follows || origin !== this.describeOrigin(listing, index - 1);
                const callee = shownName(this.page, columns.string(target[index]));
                const cell = html("td", {class: "code", title: origin},
                    `${columns.string(text[index])} `, html("b", {}, callee && `${callee} `),
                    html("small", {}, isNew ? origin : ""));
                cell.style.setProperty("--loops", String(Math.min(loops, MAX_LOOPS_SHOWN)));
                const row = this.makeRow(instruction, line, address, cell);
                row.classList.toggle("after-break", at > 0 && !follows);
                return row;
            },
        }));
        this.assembly.replaceChildren(this.makeTable("Address",
            html("th", {}, "Instructions, with a bar for each loop"), rows, "instructions"));
    }

    /** @param {Listing} listing */
    showSuggestions(listing) {
        const {page, page: {calls, functions, profile}} = this;
        const held = new Set(functions.ofFrame.filter((_, frame) => listing.instructionOf[frame]));
        const rows = [...functions.selfCosts(profile)].filter(([id]) => held.has(id))
            .sort((a, b) => b[1].weight - a[1].weight);
        this.note.textContent = !calls ? "Choose a function. The page has the code of these:" :
            "The page has no code for this function: it is too cold, or its binary was not " +
            "found. `reflame annotate --function` shows it, or says why not. The page has these:";
        this.source.hidden = true;
        this.assembly.replaceChildren(html("table", {class: "listing"}, ...rows.map(([id, cost]) =>
            html("tr", {}, shareCell(profile, cost, rows[0][1].weight),
                html("td", {class: "name"}, functionButton(page, id))))));
    }

    /** @param {Listing} listing */
    show(listing) {
        const {calls, profile, settings} = this.page;
        const code = calls && listing.annotate(calls, profile);
        if (!code || !code.instructions.length) {
            this.showSuggestions(listing);
            return;
        }
        for (const part of /** @type {const} */ (["total", "self"])) {
            this.most[part] = [...code.lines, ...code.instructions]
                .reduce((most, row) => Math.max(most, row[part].weight), 0);
        }
        this.showSource(listing, code.lines);
        this.showAssembly(listing, code.instructions);
        const unplaced = formatPercent(code.unplaced.total.weight, profile.events[0].cost.weight);
        this.note.textContent = ["Shares are of the selection.",
            settings.isPrecise ? "" :
                "The event is not precise, so a cost may sit one instruction late.",
            code.lines.length ? "" : "No source lines are known.",
            code.unplaced.total.weight ? `${unplaced} is in code that the page does not hold.` : "",
        ].filter(Boolean).join(" ");
    }

    /**
     * Scrolls a side to a row, unless that is in sight.
     * @param {HTMLElement} side
     * @param {Element | null | undefined} row
     */
    static reveal(side, row) {
        const offset = row ? row.getBoundingClientRect().top - side.getBoundingClientRect().top : 0;
        if (row && (offset < row.clientHeight || offset > side.clientHeight - row.clientHeight))
            side.scrollTop += offset - side.clientHeight / 3;
    }

    update() {
        const {calls, profile, state: {view}} = this.page;
        this.listing = this.listing || new Listing(new Columns(this.packed));
        const wanted = [calls, view.line, profile, view.names];
        const [isNewFunction, isNewLine, ...others] =
            wanted.map((value, at) => value !== this.shown[at]);
        this.shown = wanted;
        if (isNewFunction || others.includes(true))
            this.show(this.listing);
        for (const side of [this.source, this.assembly]) {
            const rows = [...side.querySelectorAll("tr[data-line]")];
            const marked = rows.filter(row => row.classList.toggle("chosen",
                view.line !== "" && row.getAttribute("data-line") === view.line));
            /** @param {Element} row */
            const share = row => parseFloat(row.children[0].textContent || "") || 0;
            if (isNewFunction || (isNewLine && marked.length)) {
                CodePanel.reveal(side,
                    (marked.length ? marked : rows).sort((a, b) => share(b) - share(a))[0]);
            }
        }
    }
}
