-- Erasure follows the words into every other place that may have kept them.

-- `erased` is in plain words. A text of a few letters is part of too much else to count.
create function holds_words(candidate text, erased text[]) returns boolean language sql immutable
return exists (
    select from plain_words(candidate) as plain, unnest(erased) as words
    where plain = words or length(words) >= 8 and strpos(plain, words) > 0);

-- It holds the erased words, or is a sentence taken from them.
create function repeats(candidate text, erased text[], shortest integer default 20) returns boolean
language sql immutable
return holds_words(candidate, erased) or exists (
    select from plain_words(candidate) as plain, unnest(erased) as words
    where length(plain) >= shortest and strpos(words, plain) > 0);

-- Here `errands` may hold blockers' ids too.
create or replace function copies_sent(versions bigint[], errands text[]) returns setof text
language sql stable
begin atomic
    select distinct format('A card sent to %s by %s', name_of(person_id), route) from deliveries as d
    where (version_id = any(versions) or errand_id = any(errands) or blocker_id = any(errands))
      and attempts > 0 and with_content and person_id is not null
      -- A card in chat is blanked, unless its reader can no longer be written to.
      and not exists (select from routes as r where is_chat(route)
                      and (r.person_id, r.route, r.address) = (d.person_id, d.route, d.address));
end;

-- Each goes on climbing without its words, since something is still stuck.
create function wipe_blockers(wiped text[]) returns setof text language sql
begin atomic
    update blockers set summary = '(erased)', detail = null, options = '{}', resolved_option = null,
                        resolved_note = null
    where id = any(wiped);
    select redraw(null, id) from blockers where id = any(wiped) or previous_id = any(wiped);
    select copies_sent('{}', wiped);
end;

create function wipe_from_blockers(erased text[]) returns setof text language plpgsql as $$
declare
    changed text[];
begin
    -- An agent's own report is not silenced for good because an erased page once quoted it.
    insert into tombstones
    select stone('blocker', said) from blockers, unnest(array[summary, detail]) as said
    where holds_words(said, erased) or written_down and repeats(said, erased, 1)
    on conflict do nothing;
    return query select wipe_blockers(array(
        select id from blockers
        where repeats(summary, erased, case when written_down then 1 else 20 end)));
    with cleared as (
        update blockers
        set detail = case when not repeats(detail, erased) then detail end,
            -- In place, since buttons already sent point into the list.
            options = array(select case when repeats(way, erased) then '(erased)' else way end
                            from unnest(options) with ordinality as listed (way, place)
                            order by place),
            resolved_option = case when not repeats(resolved_option, erased) then resolved_option end,
            resolved_note = case when not repeats(resolved_note, erased) then resolved_note end
        where exists (select from unnest(options || array[detail, resolved_option, resolved_note])
                      as said where repeats(said, erased))
        returning id)
    select array_agg(id) into changed from cleared;
    perform redraw(null, id) from blockers where id = any(changed) or previous_id = any(changed);
    return query select copies_sent('{}', changed);
end $$;

-- Notes on other memories. Their own words are the admin's to judge, and are only listed.
create function wipe_from_notes(erased text[]) returns void language plpgsql as $$
declare
    changed bigint[];
begin
    with reasons as (
        update versions set reason = case when not repeats(reason, erased) then reason end,
                            excerpt = case when not repeats(excerpt, erased) then excerpt end
        where repeats(reason, erased) or repeats(excerpt, erased) returning id
    ), rejections as (
        update decisions set reason = null where repeats(reason, erased) returning version_id
    ), checks as (
        update verifications set how = '(erased)' where repeats(how, erased) returning version_id)
    select array_agg(id) into changed
    from (table reasons union table rejections union table checks) as noted;
    perform redraw(version, null) from unnest(changed) as version;
    delete from evidence where repeats(quote, erased);
end $$;

-- Returns what it leaves. A new table that keeps anyone's words belongs here.
create function wipe_copies(words text[]) returns setof text language plpgsql as $$
declare
    erased text[] := array(select distinct plain_words(w) from unnest(words) as w
                           where plain_words(w) not in ('', '(erased)'));
    holding bigint[];
begin
    if erased = '{}' then
        return;
    end if;
    holding := array(select id from records where holds_words(text, erased));
    return query select wipe_record(id) from records where id = any(holding) and kind = 'conversation';
    return query select wipe_from_blockers(erased);
    perform wipe_from_notes(erased);
    return query select wipe_errands(array(
        select distinct id from errands, unnest('{text, question, subject}'::text[]) as field
        where repeats(facts ->> field, erased)));
    delete from findings where repeats(text, erased) or repeats(quote, erased);
    delete from held_texts where repeats(fields ->> 'text', erased) or repeats(fields ->> 'excerpt', erased);
    update chat_events set event = event - 'forwards' || '{"text": ""}'
    where exists (select from jsonb_path_query(event, 'strict $.**.text') as said
                  where repeats(said #>> '{}', erased));
    return query
    select case when holds(current_person(), scope_id, 'reader')
                then format('%s in %s, which says it too', place, name)
                else 'Something in a scope that you may not read, which says it too' end
    from (select format('Record %s, %s,', id, source), scope_id from records where id = any(holding)
          union select 'Memory ' || memory_id, scope_id from versions
          where repeats(text, erased) and plain_words(text) <> all(erased)
    ) as kept (place, scope_id) join scopes on scopes.id = scope_id;
end $$;

create or replace function wipe_memory(wanted text) returns setof text language plpgsql as $$
declare
    held bigint[] := array(select id from versions where memory_id = wanted);
    words text[] := array(select text from versions where memory_id = wanted);
    noted text[] := array(select plain_words(concat(text, ' ', reason)) from versions
                          where memory_id = wanted);
    links text[] := array(select url from versions where memory_id = wanted);
    turn bigint;
begin
    update memories set erased = true, pinned = false where id = wanted and not erased
    returning record_id into turn;
    if not found then
        return;
    end if;
    insert into tombstones select stone('text', w) from unnest(words) as w on conflict do nothing;
    perform end_version(version, 'erased') from unnest(held) as version;
    update versions set text = '(erased)', reason = null, excerpt = null, url = null,
                        anchor_path = null
    where id = any(held);
    update decisions set reason = null where version_id = any(held);
    update verifications set how = '(erased)' where version_id = any(held);
    delete from evidence where memory_id = wanted;
    -- The turn, the message or the blocker that it was made from, and a blocker made from it.
    return query select wipe_record(id) from records
                 where id = turn or kind = 'thread' and url = any(links) and repeats(text, noted, 1);
    insert into tombstones select stone('blocker', summary) from blockers
    where written_down and repeats(summary, noted, 1) on conflict do nothing;
    return query select wipe_blockers(array(
        select id from blockers
        where lesson_id = wanted or written_down and repeats(summary, noted, 1)));
    -- Other cards showed it too, as a hint or as what they replace.
    perform redraw(id, null) from versions
    where replaces && held or id in (select version_id from hints where other_id = any(held));
    perform withdraw(version, null) from unnest(held) as version;
    return query select wipe_errands(array(select id from errands where wanted = any(memory_ids)));
    return query select copies_sent(held, '{}') union select quoted_in(wanted, null);
    -- A memory that never said anything else goes too. One that did is the admin's to judge.
    return query select wipe_memory(memory_id) from versions group by memory_id
                 having bool_and(plain_words(text) in (select plain_words(w) from unnest(words) as w));
    return query
    select distinct case when holds(current_person(), scope_id, 'reader')
        then format('Memory %s in %s, which repeats it or stands in its line', id, scope)
        else 'A memory in a scope that you may not read, which repeats it' end
    from proposals
    where not erased and (
        plain_words(text) in (select plain_words(w) from unnest(words) as w)
        or holds(current_person(), scope_id, 'reader') and version_id in (
            select id from versions where versions.replaces && held
            union select unnest(versions.replaces) from versions where id = any(held)));
end $$;

create or replace function wipe_record(wanted bigint, for_its_words boolean default true)
returns setof text language plpgsql as $$
declare
    held records;
    quoting bigint[];
begin
    return query select wipe_errands(array(select id from errands where record_id = wanted));
    delete from records where id = wanted returning * into held;
    if not found then
        return;
    end if;
    insert into tombstones
    select stone('text', held.text) where for_its_words or held.kind = 'document'
    union select stone('origin', held.origin) where for_its_words or held.kind <> 'thread'
    on conflict do nothing;
    with cleared as (
        update versions set excerpt = null where strpos(held.text, excerpt) > 0 returning id)
    select array_agg(id) into quoting from cleared;
    perform redraw(version, null) from unnest(quoting) as version;
    return query select quoted_in(null, wanted);
    return next case held.kind when 'conversation' then 'The transcript of the conversation'
                               when 'thread' then 'The message in chat, or the export that held it'
                               else 'The file it was imported from' end;
end $$;

create or replace function erase_memory(wanted text) returns setof text
language plpgsql security definer set search_path from current as $$
declare
    words text[];
begin
    perform begin_erasure();
    perform from memories where id = wanted and not erased for no key update;
    if not found then
        perform refuse(404, 'There is no such memory.');
    end if;
    words := array(select text from versions where memory_id = wanted);
    return query select wipe_memory(wanted);
    return query select wipe_copies(words);
    perform audit('memory.erased', jsonb_build_object('id', wanted));
end $$;

create or replace function erase_record(wanted bigint) returns setof text
language plpgsql security definer set search_path from current as $$
declare
    this records;
begin
    perform begin_erasure();
    select * into this from records where id = wanted for update;
    if not found then
        perform refuse(404, 'There is no such document.');
    end if;
    -- The same document may have been imported into another scope too.
    return query select wipe_record(id) from records
                 where id = wanted or sha256 = this.sha256 and this.kind = 'document';
    return query select wipe_copies(array[this.text]);
    perform audit('record.erased', jsonb_build_object('id', wanted));
end $$;

create or replace function erase_person(wanted bigint) returns setof text
language plpgsql security definer set search_path from current as $$
declare
    stand_in constant text := 'an erased person';
    selves bigint[] := array(select id from people where wanted in (id, merged_into));
    names text[] := (
        select array_agg(n) from people,
        unnest(array[name, regexp_replace(name, ' \(merged \d+\)$', ''), display_name]) as n
        where id = any(selves) and n is not null);
    -- Where only a name was kept, one that somebody else bears too could be either's.
    sole text[] := array(
        select n from unnest(names) as n where plain_words(n) not in (
            select plain_words(name_of(id)) from people where id <> all(selves)
            union select plain_words(name) from agents));
    own bigint[] := array(select id from scopes where person_id = wanted);
    accounts text[] := array(select address from identities where person_id = wanted);
    words text[] := array(select text from versions join memories as m on m.id = memory_id
                          where m.scope_id = any(own) or person_id = wanted);
    called text;
begin
    perform begin_erasure();
    if names is null or wanted = current_person() then
        perform refuse(400, 'An admin can erase another person, but not themselves.');
    elsif exists (select from agents where owner_id = wanted) then
        perform refuse(409, 'They own agents. Deactivate them with an heir first.');
    end if;
    insert into tombstones
    select stone('author', n) from unnest(sole) as n
    union select stone('account', a) from unnest(accounts) as a on conflict do nothing;
    return query select wipe_memory(id) from memories where scope_id = any(own) or person_id = wanted;
    return query
    select wipe_record(id, false) from records left join messages on record_id = id
    where records.scope_id = any(own) or speaker_id = any(selves) or account = any(accounts);
    -- A document belongs to the team, whoever changed it last, so it only loses the name.
    return query
    with unsigned as (
        update records set author = null where kind = 'document' and buried('author', author)
        returning source, scope_id)
    select format('A document that they wrote, kept without their name: %s in %s', source, name)
    from unsigned join scopes on id = scope_id where holds(current_person(), scope_id, 'reader');
    return query select wipe_errands(array(
        select id from errands where array[from_id, case when personal then to_id end] && selves
                                  or facts ->> 'guest' = any(sole)));
    return query select wipe_copies(words);
    return query select wipe_blockers(array(select id from blockers where scope_id = any(own)));

    update blockers set resolved_note = null where holder_id = any(selves);
    foreach called in array names loop
        update blockers set summary = replace(summary, format('"%s"', called), stand_in)
        where agent_id is null and strpos(summary, format('"%s"', called)) > 0;
    end loop;
    update versions set proposed_by = stand_in where author_id = any(selves) and proposed_by = any(names);
    update decisions set decided_by = stand_in, reason = null where person_id = any(selves);
    update verifications set verified_by = stand_in, how = '(erased)' where person_id = any(selves);
    update evidence set attached_by = stand_in where attached_by = any(sole);
    perform redraw(id, null) from versions
    where memory_id in (select memory_id from versions left join decisions on version_id = id
                        where array[author_id, person_id] && selves);
    perform redraw(null, id) from blockers
    where wanted in (owner_id, holder_id) or agent_id is null and strpos(summary, stand_in) > 0
       or previous_id in (select id from blockers where holder_id = any(selves));
    perform redraw(null, id) from errands where closed_by = wanted;
    delete from held_texts where person_id = any(selves);
    delete from chat_events where event ->> 'account' = any(accounts);
    delete from identities where person_id = wanted;
    delete from grants where person_id = wanted;
    update deliveries set address = '' where person_id = wanted;
    update scopes set name = 'private/erased-' || id where id = any(own);
    update people set name = 'erased-' || id, display_name = stand_in, admin = false,
                      time_zone = null, deactivated_at = clock()
    where id = any(selves);
    update audit_log set actor = stand_in where actor = any(sole);
    update audit_log set detail = detail - '{name, display_name, address, time_zone}'::text[]
    where to_jsonb(selves) @> (detail -> case when action like 'people.%' then 'id' else 'person_id' end);
    perform audit('person.erased', jsonb_build_object('id', wanted));

    return next 'Their own messages in chat, and the cards in their DMs';
    if not names <@ sole then
        return next 'Their name on documents, evidence and the audit log, since another bears it too';
    end if;
    return query
    select format('Messages under their name from %s, kept since they may be a namesake''s: %s in %s',
                  coalesce('the account ' || account, 'an unknown account'), count(*), place)
    from records as r left join messages on record_id = r.id, lateral (
        select case when holds(current_person(), id, 'reader') then name
                    else 'scopes that you may not read' end
        from scopes where id = r.scope_id) as shown (place)
    where kind <> 'document' and speaker_id is null
      and plain_words(author) in (select plain_words(n) from unnest(names) as n)
      and not exists (select from identities where address = account)
    group by account, place;
    return query
    select format('Others'' words that name them: %s in %s', place, scopes.name) from (
        select source, scope_id, text from records
        union all select 'memory ' || memory_id, scope_id, text from versions
    ) as written (place, scope_id, text) join scopes on scopes.id = scope_id
    where holds(current_person(), scope_id, 'reader') and exists (
        select from unnest(names) as n
        where text ~* ('\m' || regexp_replace(n, '\W', '\\\&', 'g') || '\M'));
end $$;
