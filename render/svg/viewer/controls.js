/* What surrounds the plot: the toolbar with the search box, the status line and the legend.
 * No control of the toolbar changes its width, so none moves from under the pointer. */
/* global Widgets, html, svg, shorten */
/* exported Controls */

class Controls {
    /** @param {Viewer} viewer */
    constructor(viewer) {
        this.viewer = viewer;
        // After a click, Enter and the arrows belong to the plot again.
        this.widgets = new Widgets(viewer.state, () => viewer.plot.element.focus());
        this.searchBox = html("input", {id: "search", type: "search", spellcheck: "false",
            autocomplete: "off", placeholder: "Search (name or regex)",
            "aria-label": "Search"});
        this.details = html("div", {id: "details"});
        this.notice = html("div", {id: "notice", role: "status", hidden: ""});
        /** For the controls that only the SVG or only the page has. */
        this.extras = html("div", {class: "extras"});
        this.toolbar = this.makeToolbar();
        const {legend, changeLegend} = viewer.settings;
        this.footer = html("footer", {}, this.details, this.makeLegend(legend, false),
            this.makeLegend(changeLegend, true));
    }

    update() {
        this.widgets.update();
    }

    /** @param {string} text */
    showNotice(text) {
        this.notice.textContent = text;
        this.notice.hidden = !text;
    }

    makeToolbar() {
        const {viewer, widgets} = this;
        const widths = widgets.choice("widths", [
            ["before", "", "Widths from this side alone"],
            ["both", "Both", "Widths from the mean of the two sides"],
            ["after", "", "Widths from this side alone"],
        ]);
        const reset = widgets.button("reset", "Reset zoom", "Show everything (Esc)",
            () => viewer.state.change({zoom: ""}));
        widgets.updaters.push(() => {
            reset.disabled = !viewer.view.zoom;
            const {comparison} = viewer.profile;
            widths.hidden = !comparison;
            widths.children[0].textContent = comparison ? comparison.settings.before : "";
            widths.children[2].textContent = comparison ? comparison.settings.after : "";
        });
        return html("div", {class: "toolbar"},
            widgets.choice("shape", [
                ["flame", "Flame", "The root at the bottom (i)"],
                ["icicle", "Icicle", "The root at the top (i)"],
            ]),
            widgets.choice("order", [
                ["root", "Root first", "Merge stacks from their outermost frame (l)"],
                ["leaf", "Leaf first", "Merge stacks from their innermost frame (l)"],
            ], order => viewer.setOrder(order), () => viewer.view.callers ? "" : viewer.view.order),
            widths, this.makeCallers(), reset, this.extras, this.makeSearch());
    }

    makeCallers() {
        const {viewer, widgets} = this;
        const button = widgets.button("callers", "Callers", "",
            () => viewer.toggleCallers(viewer.current()), () => viewer.view.callers !== "");
        widgets.updaters.push(() => {
            const box = viewer.current();
            const name = viewer.view.callers || (box.parent ? viewer.nameOf(box) : "");
            button.title = `Who calls ${shorten(name, 80) || "a function"}, over the whole ` +
                "profile (c, or Shift+click a frame)";
            button.disabled = !name;
        });
        return button;
    }

    makeSearch() {
        const {viewer, searchBox, widgets} = this;
        const share = html("b", {id: "matched"});
        const position = html("span", {id: "position"});
        const output = html("output", {}, share, position);
        const steps = [
            widgets.button("previous", "\u2039", "Previous match (N)", () => viewer.stepSearch(-1)),
            widgets.button("next", "\u203a", "Next match, from the widest (n)",
                () => viewer.stepSearch(1)),
        ];
        searchBox.addEventListener("input",
            () => viewer.state.change({search: searchBox.value}, "search"));
        widgets.updaters.push(() => {
            const {query, search, view} = viewer;
            if (searchBox.value !== view.search)
                searchBox.value = view.search;
            share.textContent = search ? viewer.shareOf(search.matches) : "";
            position.textContent = search ? search.position() : query ? query.status : "";
            output.title = `${share.textContent} ${position.textContent}`.trim();
            for (const step of steps)
                step.disabled = !search || !search.found.length;
        });
        return html("div", {class: "searching"}, output, html("div", {class: "group"}, searchBox,
            widgets.toggle("case", ["match", "Aa", "Match case"]), ...steps));
    }

    /**
     * @param {LegendEntry[]} entries
     * @param {boolean} isOfChanges
     */
    makeLegend(entries, isOfChanges) {
        const {viewer} = this;
        const id = isOfChanges ? "change-legend" : "legend";
        const legend = html("div", {id, class: "legend"}, ...entries.map(entry => {
            const swatch = svg("svg", {viewBox: "0 0 12 12"},
                svg("rect", {class: `c${entry.paint} ${entry.style}`,
                    width: 12, height: 12, rx: 3}));
            const item = html("span", {class: entry.style}, swatch, entry.label);
            if (!isOfChanges) {
                item.addEventListener("mouseenter", () => viewer.spotlight(entry));
                item.addEventListener("mouseleave", () => viewer.spotlight(null));
            }
            return item;
        }));
        this.widgets.updaters.push(() => {
            legend.hidden = isOfChanges !== Boolean(viewer.profile.comparison);
        });
        return legend;
    }
}
