/* The side panel: the chosen function with its callers and callees, or else the hottest ones. */
/* global baseName, describeAmount, formatCount, formatPercent, functionButton, html */
/* global changeCell, shareCell, shorten */
/* exported Inspector */

/** How many functions a list starts with. Callers and callees share the panel's height. */
const HOTTEST_LISTED = 30, CALLS_LISTED = 8;
/** How many more each click adds. */
const MORE_LISTED = 100;

class Inspector {
    /** @param {Page} page */
    constructor(page) {
        this.page = page;
        this.element = html("aside", {id: "inspector", tabindex: -1});
        /** What is on screen. */
        this.shown = /** @type {unknown[]} */ ([]);
    }

    /**
     * @param {string} id
     * @param {string} title
     * @param {Map<number, Cost>} costs By function.
     * @param {number} count
     */
    list(id, title, costs, count) {
        const {page} = this;
        const {comparison} = page.profile;
        /** @param {Cost} cost */
        const rank = cost => comparison ? comparison.change(cost) : cost.weight;
        const rows = [...costs].sort((a, b) => rank(b[1]) - rank(a[1]));
        const table = html("table", {id, class: "listing"});
        const more = html("button", {type: "button", class: "more"});
        /** @param {number} added */
        const extend = added => {
            for (const [key, cost] of rows.slice(table.rows.length, table.rows.length + added)) {
                table.append(html("tr", {}, comparison ? changeCell(comparison, cost) :
                    shareCell(page.profile, cost, rows[0][1].weight),
                html("td", {class: "name"}, functionButton(page, key))));
            }
            more.textContent = `and ${formatCount(rows.length - table.rows.length)} more`;
            more.hidden = table.rows.length === rows.length;
        };
        extend(count);
        more.addEventListener("click", () => extend(MORE_LISTED));
        return [html("h3", {}, title), table, rows.length ? more : html("p", {}, "None")];
    }

    /**
     * @param {string} label
     * @param {Cost} cost
     */
    costRow(label, cost) {
        const {profile} = this.page;
        const {comparison} = profile;
        return html("tr", {}, html("th", {}, label),
            html("td", {}, formatPercent(cost.weight, profile.events[0].cost.weight)),
            html("td", {}, comparison ? `${comparison.points(cost)} points` :
                describeAmount(profile, cost)));
    }

    /** @param {FunctionCalls} calls */
    describe(calls) {
        const {functions, profile, state} = this.page;
        const {total, self, callers, callees} = calls.costs(profile);
        const close = html("button", {type: "button", id: "unchoose", title: "Close (Esc)"},
            "\u00d7");
        close.addEventListener("click", () => state.change({function: "", object: ""}));
        const object = functions.object(calls.id);
        return [
            html("div", {class: "title"},
                html("h2", {}, shorten(functions.name(calls.id), 5000)), close),
            html("p", {title: object}, baseName(object)),
            html("table", {class: "costs"},
                this.costRow("Total", total), this.costRow("Self", self)),
            ...this.list("callers-list", "Callers", callers, CALLS_LISTED),
            ...this.list("callees-list", "Callees", callees, CALLS_LISTED),
        ];
    }

    update() {
        const {element, page: {calls, functions, profile, state}} = this;
        const wanted = [profile, calls, state.view.names];
        if (wanted.every((value, at) => value === this.shown[at]))
            return;
        if (calls !== this.shown[1])
            element.scrollTop = 0;
        this.shown = wanted;
        const hadFocus = element.contains(document.activeElement);
        const title = profile.comparison ? "Largest gains in self cost, in points" :
            "Hottest functions, by self cost";
        element.replaceChildren(...calls ? this.describe(calls) :
            this.list("hottest", title, functions.selfCosts(profile), HOTTEST_LISTED));
        if (hadFocus)
            element.focus({preventScroll: true});
    }
}
