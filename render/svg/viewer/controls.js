/* All that surrounds the plot: the heading, the switches, the search box, the legend and help. */
/* global html, svg, shorten, KEYS */
/* exported Controls */

class Controls {
    /** @param {Viewer} viewer */
    constructor(viewer) {
        this.viewer = viewer;
        /** @type {(() => void)[]} Each brings one control up to date. */
        this.updaters = [];
        this.searchBox = html("input", {id: "search", type: "search", spellcheck: "false",
            autocomplete: "off", placeholder: "Search (regular expression)",
            "aria-label": "Search"});
        this.details = html("div", {id: "details"});
        this.help = this.makeHelp();
        this.header = html("header", {}, this.makeHeading(), this.makeToolbar());
        this.footer = html("footer", {}, this.details, this.makeLegend());
    }

    update() {
        for (const updater of this.updaters)
            updater();
    }

    /**
     * @param {string} id
     * @param {Node | string} label
     * @param {string} title
     * @param {() => void} action
     */
    button(id, label, title, action) {
        const button = html("button", {id, title, type: "button"}, label);
        button.addEventListener("click", event => {
            action();
            // After a click, but not a key, Enter and the arrows belong to the plot again.
            if (event.detail)
                this.viewer.plot.element.focus();
        });
        return button;
    }

    /**
     * Buttons of which one is pressed, each with a value of one part of the view.
     * @param {keyof View} key
     * @param {[string, string, string][]} choices Value, label and explanation.
     */
    choice(key, choices) {
        const {viewer} = this;
        return html("div", {class: "group"}, ...choices.map(([value, label, title]) => {
            const button = this.button(`${key}-${value}`, label, title,
                () => viewer.choose(key, value));
            this.updaters.push(() => {
                const isOverridden = key === "order" && viewer.view.callers !== "";
                const isPressed = viewer.view[key] === value && !isOverridden;
                button.setAttribute("aria-pressed", String(isPressed));
            });
            return button;
        }));
    }

    makeHeading() {
        const {viewer} = this;
        const {title, subtitle, facts, hasOwnBackground} = viewer.settings;
        const halfDisc = svg("svg", {viewBox: "0 0 16 16", class: "icon"},
            svg("circle", {cx: 8, cy: 8, r: 6, fill: "none"}),
            svg("path", {d: "M8 2a6 6 0 0 1 0 12z"}));
        const theme = this.button("theme", halfDisc, "Light or dark (t)",
            () => viewer.toggleTheme());
        theme.hidden = hasOwnBackground;
        return html("div", {class: "heading"},
            html("div", {class: "titles"}, html("h1", {title}, title),
                html("p", {class: "subtitle"}, subtitle),
                ...facts.map(line => html("p", {title: line}, line))),
            theme, this.button("keys", "?", "Keys (?)", () => this.toggleHelp()));
    }

    makeToolbar() {
        const {viewer} = this;
        const samples = viewer.profile.inTimeOrder ? [this.choice("samples", [
            ["time", "Time order", "Samples from left to right, as each thread's were taken"],
            ["merged", "Merged", "Equal stacks merged, in alphabetical order"],
        ])] : [];
        const widths = viewer.comparison ? [this.choice("widths", [
            ["before", "Before", "Widths from the first profile"],
            ["both", "Both", "Widths from the mean of the two profiles"],
            ["after", "After", "Widths from the second profile"],
        ])] : [];
        const reset = this.button("reset", "Reset zoom", "Show everything (Esc)",
            () => viewer.zoom(viewer.tree.root));
        this.updaters.push(() => {
            reset.disabled = !viewer.focus.parent;
        });
        return html("div", {class: "toolbar"},
            this.choice("shape", [
                ["flame", "Flame", "The root at the bottom (i)"],
                ["icicle", "Icicle", "The root at the top (i)"],
            ]),
            this.choice("order", [
                ["root", "Root first", "Merge stacks from their outermost frame (l)"],
                ["leaf", "Leaf first", "Merge stacks from their innermost frame (l)"],
            ]),
            ...samples, ...widths, this.makeCallers(), reset, this.makeSearch());
    }

    makeCallers() {
        const {viewer} = this;
        const button = this.button("callers", "", "Who calls this function, over the whole " +
            "profile (c, or Shift+click a frame)", () => viewer.toggleCallers(viewer.current()));
        this.updaters.push(() => {
            const box = viewer.current();
            const name = viewer.view.callers || (box.parent ? viewer.nameOf(box) : "");
            button.textContent = name ? `Callers of ${shorten(name, 28)}` : "Callers";
            button.disabled = !name;
            button.setAttribute("aria-pressed", String(viewer.view.callers !== ""));
        });
        return button;
    }

    makeSearch() {
        const {viewer, searchBox} = this;
        const share = html("b", {id: "matched"});
        const position = html("span", {id: "position"});
        const ignoreCase = this.button("case", "Aa", "Match case",
            () => viewer.choose("case", viewer.view.case === "match" ? "ignore" : "match"));
        const steps = [
            this.button("previous", "\u2039", "Previous match (N)", () => viewer.stepSearch(-1)),
            this.button("next", "\u203a", "Next match, from the widest (n)",
                () => viewer.stepSearch(1)),
        ];
        searchBox.addEventListener("input", () => viewer.change({search: searchBox.value}, false));
        this.updaters.push(() => {
            const {search, view} = viewer;
            if (searchBox.value !== view.search)
                searchBox.value = view.search;
            share.textContent = search ? viewer.shareOf(search.matches) : "";
            position.textContent = search ? search.position() : "";
            ignoreCase.setAttribute("aria-pressed", String(view.case === "match"));
            for (const step of steps)
                step.disabled = !search || !search.found.length;
        });
        return html("div", {class: "searching"}, html("output", {}, share, position),
            html("div", {class: "group"}, searchBox, ignoreCase, ...steps));
    }

    makeLegend() {
        const {viewer} = this;
        return html("div", {id: "legend"}, ...viewer.settings.legend.map(entry => {
            const swatch = svg("svg", {viewBox: "0 0 12 12"},
                svg("rect", {class: `c${entry.paint} ${entry.style}`,
                    width: 12, height: 12, rx: 3}));
            const item = html("span", {class: entry.style}, swatch, entry.label);
            if (!viewer.comparison) {
                item.addEventListener("mouseenter", () => viewer.spotlight(entry));
                item.addEventListener("mouseleave", () => viewer.spotlight(null));
            }
            return item;
        }));
    }

    makeHelp() {
        const rows = [["Click", "Zoom to a frame"], ["Shift+click", "Show its callers"],
            ...KEYS.map(key => [key.shown, key.meaning]), ["Ctrl+C", "Copy the frame's name"]];
        return html("table", {id: "help", hidden: ""}, ...rows.map(([keys, meaning]) =>
            html("tr", {}, html("th", {}, ...keys.split(" ").map(key => html("kbd", {}, key))),
                html("td", {}, meaning))));
    }

    toggleHelp() {
        this.help.hidden = !this.help.hidden;
    }
}
