"""The English words that code looks for, in lower case. An underscore in a list joins the words of a phrase."""

import re
from collections.abc import Iterable


def _listed(text: str) -> tuple[str, ...]:
    return tuple(entry.replace("_", " ") for entry in text.split())


def any_of(*lists: Iterable[str]) -> str:
    """A pattern for one whole word or phrase of these lists. An apostrophe may be curly, or left out."""
    entries = sorted({entry for entries in lists for entry in entries}, key=lambda entry: (-len(entry), entry))
    return r"\b(?:" + "|".join(re.escape(entry).replace("'", "['’]?") for entry in entries) + r")\b(?!['’-]\w)"


def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.MULTILINE)


STOP_WORDS = frozenset(
    _listed(
        """a about am an and are as at be been but by can could d did do does for from had has have he her him his how i
        if in into is it its ll m me my of on or our re s she should so t than that the their them there these they this
        those to us ve was we were what when where which who whom whose why will with would you your"""
    )
)
ABBREVIATIONS = _listed("e.g i.e vs cf approx ca fig incl tel dept dr mr mrs prof st z.b bzw")
MONTHS = _listed("january february march april may june july august september october november december")
WEEKDAYS = _listed("monday tuesday wednesday thursday friday saturday sunday")
ONE_TO_TWELVE = _listed("one two three four five six seven eight nine ten eleven twelve")
UP_TO_NINETEEN = ("zero", *ONE_TO_TWELVE, *_listed("thirteen fourteen fifteen sixteen seventeen eighteen nineteen"))
FIRST_TO_TWELFTH = _listed("first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth")
TWENTY_TO_NINETY = _listed("twenty thirty forty fifty sixty seventy eighty ninety")

# How a sentence begins.
OPENERS = _listed(
    """ok okay so and but also then now next first finally well oh hey hi hello yes no thanks actually anyway just
    by_the_way btw please pls kindly quickly briefly always never from_now_on going_forward in_future maybe perhaps"""
)
SPEAKERS = _listed("i i'm i've i'd i'll we we're we've we'll my our")
PRONOUNS = _listed("i you he she it we they")
SUBJECTS = (*PRONOUNS, *_listed("there this that these those the my our your his her their a an any anyone"))
AUXILIARIES = _listed(
    """am is are was were do does did has can could will would shall should isn't aren't wasn't doesn't didn't can't
    couldn't won't wouldn't shouldn't"""
)
QUESTION_WORDS = _listed("what when where which who whom whose why how")
QUESTION_OPENINGS = _listed(
    """what's where's who's when's how's how_much how_many how_long how_often how_to what_time what_about which whose
    is are does can could should true_or_false thoughts any_idea any_ideas any_tips
    any_advice any_suggestions any_thoughts have_i have_you have_we may_i"""
)
CONFIRMING = _listed("right correct true so not")
WONDERING = _listed(
    """i_wonder i'm_wondering i_am_wondering i_was_wondering was_wondering am_wondering wondering like_to_know
    love_to_know want_to_know need_to_know wanted_to_know want_to_ask wanted_to_ask curious_if curious_whether
    not_sure_if not_sure_whether don't_know_if don't_know_whether"""
)
ADDRESSING = _listed(
    """can_you could_you would_you will_you can_we could_we help_me help_me_to i_need_you_to i_want_you_to
    i'd_like_you_to i_would_like_you_to let's let_us go_ahead_and try_to"""
)
WISHING = _listed("need i_need i_want i'd_like i_would_like i'd_love give_me")
REASONS = _listed("since because as considering given by_the_way")

ASIDES = _listed("by_the_way btw incidentally on_another_note unrelated")

# What a bare verb at the start of a sentence asks for.
TO_NOTE = _listed("remember note keep_in_mind bear_in_mind don't_forget do_not_forget call_me")
TO_TELL = _listed(
    "tell_me tell_us show explain describe list name define compare recommend suggest find look_up search advise"
)
TO_WRITE = _listed(
    """write draft compose word phrase pen prepare create generate make produce invent come_up_with put_together draw_up
    whip_up knock_up type_up jot_down craft formulate sketch outline brainstorm propose pitch announce say reply respond
    tell ask offer email tweet post"""
)
TO_TREAT = _listed(
    """translate proofread summarise summarize rewrite reword rephrase paraphrase redraft shorten expand polish edit
    revise improve continue fix correct classify categorise categorize answer review analyse analyze tl;dr tldr"""
)
"""These work on a text that comes with them."""
TO_DO = _listed(
    """add assess be book build calculate call cancel change check choose compute confirm convert count decide delete
    design don't do_not double estimate evaluate extract fill forget format get give go help ignore include increase
    keep label leave let look lower mention move order pay pick plan provide put raise rank rate read redo reduce remind
    remove repeat replace round schedule send set share simplify sort start stop take think try turn update use verify
    walk work_out"""
)
FINITE_VERBS = _listed(
    "is are was were has have had will costs starts begins ends opens closes went came says meets falls arrived"
)
"""After one of those verbs, these show that it is a noun: "Book club is on Tuesday"."""

SUPPOSING = _listed(
    """suppose supposing imagine pretend assume assuming let's_say lets_say what_if role-play roleplay act_as
    picture_this consider_a consider_an rough_idea for_the_sake_of_argument in_theory in_a_world_where"""
)
UNREAL = _listed("would wouldn't could might were i'd we'd")
GUESSING = _listed("maybe perhaps how_about")
POSSIBLE = _listed("would could might")
STILL_REAL = _listed("not never like love rather prefer")
"""After one of those, these tell what is so: "I would never eat meat"."""
FLOATING = _listed(
    "thinking_we_could thinking_i_could thought_we_could toying_with want_to_propose like_to_propose what_if"
)
DISCLAIMERS = _listed(
    """just_an_idea only_an_idea just_a_thought only_a_thought just_a_suggestion just_a_proposal just_an_example
    just_brainstorming thinking_out_loud thinking_aloud hypothetically hypothetical just_kidding just_joking
    nothing_is_decided not_decided_yet"""
)

FOR_GOOD = _listed("from_now_on from_here_on going_forward henceforth")

# What a question asks of recall.
FIRST_PERSON = _listed("i my we our")
GOING_ON = _listed("and but also so then ok okay yes yeah no what_about how_about what_if why_not i_mean i_meant")
POINTING_BACK = _listed(
    """it its it's that that's this they them their they're those these he him his she her there one ones same other
    others another else more too instead either such former latter above"""
)
FILLERS = _listed(
    """yes yeah yep no ok okay sure please pls thanks thank go ahead on do tell say said show give get know like want
    need more much many else again also too just now one ones other others same continue explain elaborate detail
    details mean meant put turn make write draft rewrite email mail letter message reply memo short shorter shorten
    longer brief briefly simpler simple formal friendly bullet bullets point points sentence sentences words translate
    note notes file files folder document documents anything something thing things there any some really good great
    sounds hear today yesterday"""
)
"""Any request may have these, so they are no subject."""
SUMMING_UP = _listed(
    "summarise summarize summary summaries overview sum_up recap rundown outline key_points main_points"
)
COUNTING = _listed("how_many count number_of total add_up sum_of altogether in_all")
HOW_MANY = _listed("how_many count_the count_all count_my count_our in_total total_of altogether add_up sum_of")
TO_LIST = _listed("list enumerate itemise itemize")
LISTING = _listed(
    """a_list list_of_all full_list complete_list whole_list which_of_our which_of_my which_of_the what_kinds_of
    which_kinds_of what_types_of which_types_of what_sorts_of"""
)
EVERY = _listed("all every everything everyone everybody each_of")
OURS = _listed("our my the")
PLURAL_VERBS = _listed("are do have need mention use")
CONTAINERS = _listed("folder directory file document spreadsheet sheet table")
BEFORE_A_SENDER = _listed("from by did has does")
LOOKING_BACK = _listed(
    """did_i_ask did_i_say did_i_tell did_i_mention did_we_talk did_we_discuss did_we_say did_you have_you_been
    have_you_done have_we_talked have_we_discussed have_i_asked have_i_told i_asked i_told_you you_said you_told_me
    we_talked we_discussed we_were_talking were_we_talking earlier_today last_conversation last_chat my_last_message
    my_last_question"""
)
LATELY = _listed("today yesterday morning afternoon evening night lately recently before just doing done up_to")
ASKING = _listed("who where why")
"""The word "when" is as often put as "what time"."""
ON_A_TOPIC = _listed("ask asks asked talk talks question questions mention mentions bring_up enquire inquire")
NOT_ENGLISH = frozenset(
    _listed(
        """el los las una del que qué cuál cuánto cuántos cómo dónde quién cuándo por para es está fue en se le les des
    est
        une du quel quelle dans pour qui et sont der das und ist ein eine nicht wie wer wann welche für mit von ich il
        che di per della sono quanto não qual uma são como het een van niet wat hoe och är inte att jest nie się jak"""
    )
)
"""Common words of the neighbouring languages."""

ADDING_UP = _listed("in_total total_of the_total altogether in_all add_up sum_of")
BY_FIGURE_DOWN = _listed("highest largest biggest dearest most_expensive by_amount by_price by_cost by_size by_value")
BY_FIGURE_UP = _listed("lowest smallest cheapest least_expensive")
NEWEST = _listed("newest latest most_recent")

# What a question asks about the files themselves.
FILES = _listed("files documents notes docs")
BEFORE_FILES = _listed("me all of the my our your imported")
HOLDING = _listed(
    "hold holds have got know see read access imported import given gave stored loaded indexed many memory since"
)
CHANGED = _listed("changed changes edited modified updated added removed deleted renamed new recently lately")
ABOUT = _listed("about on mention mentions mentioning say says concerning regarding")

# What a question asks of a table.
HIGHEST = _listed(
    """most more highest higher largest larger biggest bigger greatest greater longest longer tallest taller heaviest
    heavier slowest slower dearest dearer top best better maximum max latest later newest newer most_recent"""
)
LOWEST = _listed(
    """least less fewest fewer lowest lower smallest smaller shortest shorter lightest lighter cheapest cheaper minimum
    min worst worse earliest earlier least_expensive"""
)
OLDEST = _listed("oldest older eldest")
YOUNGEST = _listed("youngest younger fastest faster quickest")
AS_LISTED = _listed("listed list table chart row above below")
FIRST = _listed("first")
LAST = _listed("last final")
NEXT = _listed("after next following below behind succeeded followed")
PREVIOUS = _listed("before previous previous_to prior_to preceding preceded above ahead_of")
AVERAGE = _listed("average mean")
DIFFERENCE = _listed(
    """difference how_many_more how_much_more how_many_fewer how_many_less how_much_less how_much_higher how_much_lower
    how_much_longer how_much_larger how_much_bigger how_much_taller how_much_older how_much_faster by_how_many
    by_how_much"""
)
DIFFERENT = _listed("different distinct unique")
MOST_OFTEN = _listed("most more least fewest fewer less often common frequent frequently")
IN_TOTAL = _listed("in_total altogether combined overall in_all spend spent")
EXCLUDING = _listed("not besides except other_than apart_from aside_from excluding without didn't")
TOTALS = _listed("total totals grand_total sum subtotal turnout")
NO_VALUE = _listed("n/a na none nil unknown tba tbd")
COLUMNS_MEANT = {
    "oldest older eldest youngest younger": "age born birth dob founded established built opened",
    "tallest taller shortest shorter": "height",
    "longest longer shortest shorter": "length duration distance time",
    "heaviest heavier lightest lighter": "weight",
    "fastest faster quickest slowest slower": "time",
    "cheapest cheaper dearest dearer expensive paid spent": "price cost amount",
    "earliest earlier latest later newest newer recent": "date year season",
    "top best better worst worse": "rank ranking position pos place placing",
    "people inhabitants populous populated": "population attendance",
    "medals": "total",
    "country nation nationality": "country nation nationality",
    "team club": "team club opponent",
    "film movie song book album episode": "title",
    "year season": "year season date",
}
"""The names of the columns that a question with one of these words may mean."""
RANKS = _listed("rank ranking position pos place placing seed finish")
"""In these columns the lowest figure is the highest."""
FIRST_TO_FIFTH = FIRST_TO_TWELFTH[:5]
CURRENCIES = {
    word: sign
    for sign, names in {"€": "euro euros eur", "$": "dollar dollars usd", "£": "gbp", "¥": "yen"}.items()
    for word in (sign, *_listed(names))
}
MAGNITUDES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "bn": 10**9, "k": 10**3}
BEFORE_A_BOUND = {
    "is at least": _listed("at_least no_less_than no_fewer_than since on_or_after minimum_of"),
    "is at most": _listed("at_most no_more_than up_to until within on_or_before top maximum_of"),
    "is over": _listed(
        """more_than over above after greater_than higher_than larger_than bigger_than longer_than older_than
        taller_than later_than heavier_than exceed exceeds exceeded exceeding"""
    ),
    "is under": _listed(
        """less_than fewer_than under below before lower_than smaller_than shorter_than younger_than earlier_than
        cheaper_than prior_to previous_to"""
    ),
}
AFTER_A_BOUND = {
    "is at least": _listed("or_more or_higher or_above or_over or_later or_greater and_above and_up onwards"),
    "is at most": _listed("or_less or_fewer or_lower or_below or_under or_earlier and_below"),
}
SAME_IN_A_CELL = {"win": "won", "wins": "won", "lose": "lost", "loss": "lost", "losses": "lost"}
SAME_IN_A_CELL |= dict(
    pair.split(":")
    for pair in _listed(
        """australian:australia belgian:belgium brazilian:brazil canadian:canada chinese:china danish:denmark
        dutch:netherland finnish:finland french:france german:germany greek:greece indian:india irish:ireland
        italian:italy japanese:japan korean:korea mexican:mexico norwegian:norway polish:poland portuguese:portugal
        russian:russia scottish:scotland spanish:spain swedish:sweden swiss:switzerland turkish:turkey"""
    )
)
IN_ANY_QUESTION = (*HIGHEST, *LOWEST, *FIRST, *LAST, *NEXT, *PREVIOUS, *COUNTING, *EVERY, *EXCLUDING, *FILLERS)
IN_ANY_QUESTION += _listed("name list listed table chart row time times year only same than both each made between")

# What the check looks for in a question, and in its answer.
FOR_AN_OPINION = _listed(
    """you_think your_opinion your_view your_thoughts would_you_say would_you_do you_feel you_suggest you_recommend
    any_ideas any_tips any_advice any_suggestions some_ideas some_tips suggest recommend brainstorm"""
)
FOR_A_FACT = _listed("what what's when when's where where's which who who's how_much how_many how_long how_often")
FOR_AN_EXPLANATION = _listed(
    "how why explain describe tell_me_about tell_me_more policy process procedure steps rules difference should"
)
ADORNING = _listed("which who whose in_which at_which such_as including like for_example citing")
FOR_ADVICE = _listed("should could would can might best good better ways wrong")
OWNERS = _listed("my our do_we did_we did_i do_i_have am_i are_we")
WHAT_WAS_SHOWN = _listed("note notes excerpt excerpts text document documents information context passage")
DECLINING = _listed(
    """not_mentioned not_specified not_stated not_provided no_information no_mention i_don't_know i_do_not_know
    i_don't_have i_do_not_have i'm_not_sure i_cannot_find i_can't_find i_couldn't_find"""
)
LEANING = _listed("it its he his him she her they their them this these those that such both then also")
"""With one of these near its start, a sentence needs the one before it."""
FOLLOWING_ON = _listed(
    """this these those that they such it and but yet so also however instead still then thus therefore moreover
    furthermore additionally similarly otherwise for_example for_instance"""
)
"""A sentence that begins with one of these makes no sense once the one before it is cut."""
COURTESIES = _listed(
    "sure certainly course absolutely happy glad help helps hope let further question questions feel free ask here"
)
KEEPING = _listed(
    """remember remembered memorised memorized noted note_that note_it note_this make_a_note made_a_note save_that
    save_it save_this saved stored recorded keep_that_in_mind keep_it_in_mind keep_this_in_mind keep_in_mind
    keep_track update_my updated_my update_your updated_your"""
)
SCHEDULING = _listed(
    """remind_you reminding_you notify_you alert_you schedule scheduled set_a_reminder set_up_a_reminder set_an_alarm
    setting_a_reminder added_it_to add_it_to added_that_to add_that_to added_a_reminder send_you_a_reminder follow_up
    get_back_to_you check_back"""
)
FORGETTING = _listed("forget forgotten delete deleted erase erased removed_that removed_it no_longer_remember")
TOLD = _listed(
    """what_i_told_you what_i_said what_i_have_told_you what_i've_told_you what_you_know everything all that_i_said
    i_told_you i_said you_know about please"""
)
_UNITS = """microgram micrograms mcg µg μg ug; milligram milligrams mg; gram grams g; kilogram kilograms kg kilos;
    tonne tonnes; ounce ounces oz; lb lbs; millilitre millilitres milliliter milliliters ml; litre litres liter liters;
    gallon gallons; millimetre millimetres millimeter millimeters mm; centimetre centimetres centimeter centimeters cm;
    metre metres meter meters; kilometre kilometres kilometer kilometers km; inch inches; foot feet ft; mile miles;
    m² m2 square_metres square_meters sqm; ft² square_feet sqft; seconds sec secs; minute minutes min mins;
    hour hours hr hrs; day days; week weeks; month months; year years; % percent per_cent; °c celsius degrees_celsius;
    °f fahrenheit degrees_fahrenheit; kb kilobytes; mb megabytes; gb gigabytes; tb terabytes; am a.m.; pm p.m.;
    watt watts; kw kilowatts; volt volts"""
UNITS = {spelling: names.split()[0] for names in _UNITS.split(";") for spelling in _listed(names)} | CURRENCIES
"""Each spelling, with the one name of its unit."""

# What the brief looks for.
IN_THE_PAST = _listed(
    "was were had did went met came got saw said spoke took made ran ate sent paid left told bought since last"
)
OVER_WITH = _listed(
    """done now off over gone through already just finally put set cut read rang rung wrote written gave given taken
    found brought built sold lent fed swept hung dealt spoken seen been"""
)
NOT_YET = _listed(
    """not never no yet still need needs must should ought will shall going_to have_to has_to want wants hope plan try
    trying tried tomorrow later soon really sometime eventually forgot if when until waiting almost nearly started"""
)
TO_CONTACT = _listed("email e-mail mail write reply answer text message chase ask tell invite thank")
ASKING_OF_SOMEONE = _listed(
    "please can_you could_you would_you will_you let_me_know let_us_know tell_me get_back_to_me need_you need_your rsvp"
)
ONLY_POLITE = _listed(
    """please_do_not please_don't please_keep please_find please_see please_note please_ignore any_questions
    if_you_need if_you_have how_are_you how_have_you how_was how's"""
)
AFTER_A_REMINDER = _listed(
    """please ok okay thanks then it that this about of on the a in day morning evening night before beforehand time
    would_you will_you hear to do"""
)
IN_A_NOTICE = _listed("due overdue expire expires expiring lapse lapses deadline appointment renewal renews booked")
IN_BULK_MAIL = _listed("unsubscribe opt_out manage_your_preferences view_in_browser view_in_your_browser")
OF_TASKS = _listed("left to_do to-do to-dos todo todos task tasks reminder reminders due overdue outstanding my_plate")
OF_PREPARED_WORK = _listed("draft drafts drafted prepare prepared gathered overnight")
AROUND_TASKS = _listed("list open week weekend month next tonight got coming up all do done current find found night")

# What shows that a text is someone else's.
TEXTS = _listed(
    """mail email e-mail message text sms letter note notice memo draft reply post comment tweet article review
    paragraph passage document page invoice contract clause ad voicemail announcement proposal story poem speech"""
)
REPORTING = _listed(
    "wrote writes said says reads replied sent sent_me sent_us texted emailed messaged posted received forwarded got"
)
POINTING = _listed("this these the_following below above")
TIMES = _listed("morning afternoon evening week weekend month year time days")
SUSPICIONS = _listed("scam phishing spam fraud fake legit legitimate genuine hoax suspicious trustworthy trust")
SALUTATIONS = _listed("dear hi hello")
FAREWELLS = _listed("regards kind_regards best_regards best_wishes sincerely yours_sincerely yours_faithfully")
MAIL_HEADERS = _listed("from to cc date sent subject reply-to")
FORWARDING = _listed("forwarded_message original_message begin_forwarded_message")

# What the style of a text is measured by.
GREETINGS = (*SALUTATIONS, *_listed("hey greetings good_morning good_afternoon good_evening"))
EXEMPLIFYING = _listed("for_example for_instance e.g as_an_example one_example")
PRAISING = _listed(
    """thanks thank_you well_said well_put great_post great_point great_question good_point good_question insightful
    fascinating brilliant thought-provoking i_appreciate i_love"""
)
ADMIRING = _listed(
    """great excellent good_point nice wonderful beautiful beautifully interesting intriguing intrigued compelling
    thoughtful impressive inspiring refreshing valuable powerful poignant profound love admire appreciate resonates"""
)
"""These are praise in a first sentence, and seldom elsewhere."""
HEDGING = _listed("perhaps maybe may might possibly probably arguably seem seems i_think i_wonder i_suspect i_guess")
REFUSING = _listed("no nope nah not bad reject rejected refused skip pass meh one good thanks just n none x")
FORBIDDING = _listed("never no not don't stop avoid without drop lose skip enough fewer instead")
APOLOGISING = _listed("sorry apologise apologize apologies")
