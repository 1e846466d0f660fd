"""English words that say nothing about a subject. Contractions appear as their pieces: don, ll."""

ENGLISH = frozenset(
    """
    an the this that these those each every either neither some any no all both few many much more most less
    least other others another such same own several enough lot lots
    me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her
    hers herself it its itself they them their theirs themselves one ones someone anyone everyone somebody
    anybody everybody nobody none something anything everything nothing thing things
    who whom whose which what whatever whoever when whenever where wherever why how
    am is are was were be been being have has had having do does did doing done will would shall should can
    cannot could may might must ought ll ve re don doesn didn isn aren wasn weren hasn haven hadn won wouldn
    shouldn couldn get gets got getting go goes going went gone make makes made let say says said
    about above across after against along among around as at before behind below beside besides between
    beyond by despite down during except for from in inside into like near of off on onto out outside over per
    since through throughout till to toward towards under until up upon via with within without
    and but or nor so yet if unless because although though while whereas whether than then once
    not yes also too very quite rather just only even still already again ever never always often sometimes
    usually here there now thus hence therefore however otherwise instead anyway indeed perhaps maybe probably
    really actually almost else away back well etc please two three first
    """.split()
)
