/* The table of functions. */
/* global NameQuery, baseName, formatCount, formatWeight, functionButton, html, shareCell */
/* global changeCell */
/* exported FunctionTable */

/** More rows than a few screens hold are made only when they are asked for. */
const ROWS_AT_ONCE = 100;

/**
 * @typedef {Object} TableColumn
 * @property {string} label
 * @property {string} [sort] Its value of the view's key `sort`, if it has one.
 * @property {(row: FunctionCost) => number | string} value Numbers sort down, and names up.
 * @property {(row: FunctionCost) => HTMLElement} cell
 */

class FunctionTable {
    /** @param {Page} page */
    constructor(page) {
        this.page = page;
        /** @type {Profile | null} */
        this.profile = null;
        /** @type {FunctionCost[]} */
        this.costs = [];
        /** @type {NameQuery | null} */
        this.query = null;
        /** What `query` was made from. */
        this.asked = /** @type {unknown[]} */ ([]);
        this.limit = ROWS_AT_ONCE;
        this.filter = html("input", {id: "filter", type: "search", spellcheck: "false",
            autocomplete: "off", placeholder: "Search (name or regex)",
            "aria-label": "Search"});
        this.filter.addEventListener("input",
            () => page.state.change({search: this.filter.value}, "search"));
        this.count = html("output", {});
        this.table = html("table", {id: "functions", class: "listing"});
        this.more = page.widgets.button("more", "Show more", "", () => {
            this.limit *= 4;
            this.update();
        });
        this.element = html("div", {class: "panel"},
            html("div", {class: "toolbar"}, this.filter, this.count),
            html("div", {class: "sheet"}, this.table, this.more));
    }

    /**
     * @param {"total" | "self"} part
     * @param {string} label
     * @returns {TableColumn[]}
     */
    costColumns(part, label) {
        const {profile} = this.page;
        const {comparison, events: [{cost: whole, unit}], stored} = profile;
        /** @param {string} text */
        const number = text => html("td", {class: "number"}, text);
        /** @param {FunctionCost} row */
        const value = row => row[part].weight;
        /** @type {TableColumn[]} */
        const columns = [{label, sort: part, value, cell: row => shareCell(profile, row[part])}];
        if (comparison) {
            return [...columns, {label: "Change", sort: `${part}-change`,
                value: row => comparison.change(row[part]),
                cell: row => changeCell(comparison, row[part])}];
        }
        if (unit !== "samples" || !whole.samples) {
            columns.push({label: unit === "ns" ? "Time" : unit || "Weight", value, cell: row =>
                number(value(row) ? formatWeight(value(row), stored.decimals,
                    unit === "ns" ? unit : "") : "")});
        }
        if (whole.samples) {
            columns.push({label: "Samples", value,
                cell: row => number(row[part].samples ? formatCount(row[part].samples) : "")});
        }
        return columns;
    }

    /** @returns {TableColumn[]} */
    columns() {
        const {page} = this;
        const {functions} = page;
        return [
            ...this.costColumns("total", "Total"), ...this.costColumns("self", "Self"),
            {label: "Function", sort: "name", value: ({id}) => functions.name(id),
                cell: ({id}) => html("td", {class: "name"}, functionButton(page, id))},
            {label: "Object", sort: "object", value: ({id}) => baseName(functions.object(id)),
                cell: ({id}) => html("td", {class: "object", title: functions.object(id)},
                    baseName(functions.object(id)))},
        ];
    }

    /**
     * @param {TableColumn} column
     * @param {TableColumn} sorted
     */
    makeHeader(column, sorted) {
        const {state} = this.page;
        const isName = column.sort === "name" || column.sort === "object";
        const header = html("th", {class: isName ? String(column.sort) : "number"});
        if (!column.sort) {
            header.append(column.label);
            return header;
        }
        const isReversed = state.view.sort.startsWith("-");
        const sort = column === sorted && !isReversed ? `-${column.sort}` : column.sort;
        const button = html("button", {type: "button", id: `sort-${column.sort}`}, column.label);
        button.addEventListener("click", () => state.change({sort}));
        if (column === sorted)
            header.setAttribute("aria-sort", isName === isReversed ? "descending" : "ascending");
        header.append(button);
        return header;
    }

    /** The rows that the search leaves. */
    matchingRows() {
        const {functions, profile, state: {view}, stored} = this.page;
        if (profile !== this.profile)
            this.costs = functions.costs(this.profile = profile);
        const asked = [view.search, view.case, profile.names];
        if (asked.some((value, at) => value !== this.asked[at])) {
            this.asked = asked;
            this.query?.cancel();
            this.query = !view.search ? null : new NameQuery(stored.columns, profile.names,
                view.search, view.case === "ignore", () => this.update());
        }
        const {query} = this;
        return this.costs.filter(({id}) => !query || query.names?.has(functions.nameId(id)));
    }

    update() {
        const {page, table} = this;
        const {view} = page.state;
        const columns = this.columns();
        const sorted = columns.find(({sort}) => sort === view.sort.replace(/^-/, "")) ||
            columns[0];
        const direction = view.sort.startsWith("-") ? -1 : 1;
        const rows = this.matchingRows().map(row => ({row, value: sorted.value(row)}))
            .sort((a, b) => direction * (typeof a.value === "number" ? Number(b.value) - a.value :
                Number(a.value > b.value) - Number(a.value < b.value)) ||
                b.row.total.weight - a.row.total.weight || b.row.self.weight - a.row.self.weight)
            .map(({row}) => row);
        const chosen = page.calls?.id;
        const shown = rows.filter((row, at) => at < this.limit || row.id === chosen);
        const hadFocus = table.contains(document.activeElement) && document.activeElement?.id;
        table.replaceChildren(
            html("thead", {},
                html("tr", {}, ...columns.map(each => this.makeHeader(each, sorted)))),
            html("tbody", {}, ...shown.map(row => html("tr",
                row.id === chosen ? {class: "chosen"} : {},
                ...columns.map(column => column.cell(row))))));
        const target = hadFocus ? document.getElementById(hadFocus) :
            table.querySelector("tr.chosen button");
        if (hadFocus !== false && target instanceof HTMLElement)
            target.focus();
        else
            target?.scrollIntoView({block: "nearest"});
        if (this.filter.value !== view.search)
            this.filter.value = view.search;
        this.count.textContent = this.query && !this.query.names ? this.query.status :
            `${formatCount(rows.length)} function${rows.length === 1 ? "" : "s"}`;
        this.more.hidden = shown.length === rows.length;
    }
}
