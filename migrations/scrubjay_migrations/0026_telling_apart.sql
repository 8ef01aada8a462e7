-- Telling things apart by what they are, not by what they are called: a message by its account and
-- its platform's id, a turn by its speaker, and a running process by its login.

-- Null in a message stored before now, until an import or a pass over its channel meets it again.
alter table messages add account text;

-- Whose words a turn of a conversation holds.
alter table records add speaker_id bigint references people;
update records set speaker_id = sole.id
from (select name_of(id) as name, min(id) as id from people group by 1 having count(*) = 1) as sole
where kind = 'conversation' and author = sole.name and author not in (select name from agents);

-- Without the uploader's prefix.
create function platform_origin(origin text) returns text language sql immutable
return regexp_replace(origin, '^upload:[^/]*/', '');
create index on messages (platform_origin(origin));

create or replace function store_record(scope_name text, given jsonb, pieces jsonb) returns text
language plpgsql security definer set search_path from current as $$
declare
    incoming records := jsonb_populate_record(null::records, given);
    held records;
begin
    incoming.scope_id := scope_to_import_into(scope_name);
    incoming.sha256 := sha256(convert_to(incoming.text, 'utf8'));
    incoming.cut_sha256 := sha256(convert_to(pieces::text, 'utf8'));
    if buried('text', incoming.text) or buried('origin', incoming.origin) then
        perform refuse(400, 'an admin has erased it');
    end if;
    -- Two imports of one folder would otherwise both add each file.
    perform lock_import(incoming.scope_id);
    select * into held from records where scope_id = incoming.scope_id and origin = incoming.origin;
    if not found and starts_with(incoming.origin, 'file:') then
        -- The same file under the same name is the same record, though its folder has moved.
        select * into held from records
        where scope_id = incoming.scope_id and sha256 = incoming.sha256
          and source = incoming.source and starts_with(origin, 'file:')
        limit 1;
    end if;

    if held.id is null then
        insert into records (scope_id, origin, found_in, kind, source, title, url, author, dated_at,
                             text, sha256, cut_sha256, outside)
        values (incoming.scope_id, incoming.origin, incoming.found_in, incoming.kind,
                incoming.source, incoming.title, incoming.url, incoming.author, incoming.dated_at,
                incoming.text, incoming.sha256, incoming.cut_sha256, incoming.outside)
        returning * into held;
        perform add_passages(held.scope_id, held.id, null, held.text, pieces);
        perform place_record(held.id);
        return 'added';
    end if;

    incoming.outside := coalesce(incoming.outside, held.outside);
    update records
    set origin = incoming.origin, found_in = incoming.found_in, source = incoming.source,
        title = incoming.title, url = incoming.url, author = incoming.author,
        dated_at = incoming.dated_at, outside = incoming.outside
    where id = held.id
      and (origin, found_in, source, title, url, author, dated_at, outside) is distinct from
          (incoming.origin, incoming.found_in, incoming.source, incoming.title, incoming.url,
           incoming.author, incoming.dated_at, incoming.outside);
    if (held.sha256, held.cut_sha256) = (incoming.sha256, incoming.cut_sha256) then
        return 'unchanged';
    end if;
    update records set text = incoming.text, sha256 = incoming.sha256, imported_at = now()
    where id = held.id and sha256 <> incoming.sha256;
    perform index_record(held.id, pieces);
    return 'changed';
end $$;

-- A message or a turn under an erased name is a namesake's.
drop trigger unsigned on records;
create trigger unsigned before insert or update of author on records
for each row when (new.kind = 'document') execute function drop_erased_author();

create or replace function keep_turn(scope_name text, person bigint, given jsonb, pieces jsonb, said jsonb)
returns boolean language plpgsql as $$
declare
    scope bigint := scope_to_import_into(scope_name);
begin
    if buried('text', given ->> 'text') or buried('origin', given ->> 'origin')
       or exists (select from records where (scope_id, origin) = (scope, given ->> 'origin'))
       -- A forked conversation starts with copies of its parent's turns.
       or exists (select from records where (scope_id, sha256, dated_at) = (
           scope, sha256(convert_to(given ->> 'text', 'utf8')), (given ->> 'dated_at')::timestamptz))
       or store_record(scope_name, given, pieces) <> 'added' then
        return false;
    end if;
    update records set speaker_id = person
    where (scope_id, origin) = (scope, given ->> 'origin') and author = name_of(person);
    insert into findings (record_id, position, scope_id, kind, text, quote, score, said_at)
    select r.id, place, (private_scope_of(person)).id, f ->> 'kind', f ->> 'text', f ->> 'quote',
           (f ->> 'score')::real, least(r.dated_at, clock())
    from records as r, jsonb_array_elements(said) with ordinality as listed (f, place)
    where (r.scope_id, origin) = (scope, given ->> 'origin') and person is not null;
    return true;
end $$;

-- The platform's own copy of a message stands for any uploaded one. An upload, which anyone can
-- write, never changes another copy, and gives way to another upload only if they say the same.
create or replace function keep_message(scope_name text, given jsonb, pieces jsonb) returns text
language plpgsql set enable_seqscan = off set jit = off as $$
declare
    said messages := jsonb_populate_record(null::messages, given -> 'said');
    own constant text := platform_origin(given ->> 'origin');
    others bigint[];
    outcome text;
begin
    said.scope_id := scope_to_import_into(scope_name);
    said.origin := given ->> 'origin';
    said.said_at := given ->> 'dated_at';
    said.edited_at := coalesce(said.edited_at, said.said_at);
    said.gist := given -> 'gist';
    said.pieces := pieces;
    perform lock_import(said.scope_id);
    if buried('account', said.account) then
        -- It may have been stored without its account, and so have outlived the erasure.
        delete from records where scope_id = said.scope_id and origin = said.origin;
        return 'deleted';
    elsif buried('deleted', own) or buried('origin', own) or buried('origin', said.origin)
          or buried('text', given ->> 'text') then
        return 'deleted';
    end if;
    select array_agg(record_id) filter (where scope_id = said.scope_id and origin <> said.origin)
    into others from messages where platform_origin(origin) = own;
    if others is not null then
        if said.origin = own then
            delete from records where id = any(others) and approved_sha256 is null;
        elsif exists (select from records
                      where id = any(others) and (origin = own or text = given ->> 'text')) then
            return 'unchanged';
        end if;
    end if;
    if exists (select from messages where origin = said.origin and scope_id = said.scope_id
               and edited_at > said.edited_at) then
        return 'unchanged';
    end if;
    outcome := store_record(scope_name, given, led_pieces(said));
    if outcome = 'unchanged' then
        update messages set edited_at = said.edited_at, account = coalesce(said.account, account)
        where origin = said.origin and scope_id = said.scope_id
          and (edited_at < said.edited_at or account is null and said.account is not null);
        return outcome;
    end if;
    select id into said.record_id from records where scope_id = said.scope_id and origin = said.origin;
    insert into messages select said.* on conflict (record_id) do update
    set edited_at = excluded.edited_at, gist = excluded.gist, pieces = excluded.pieces,
        account = coalesce(excluded.account, messages.account);
    perform lead_followers(said);
    return outcome;
end $$;

create or replace function delete_message(wanted text) returns bigint
language sql security definer set search_path from current
begin atomic
    insert into tombstones values (stone('deleted', wanted)) on conflict do nothing;
    select lock_import(scope_id) from messages where platform_origin(origin) = wanted order by scope_id;
    with removed as (
        delete from records
        where id in (select record_id from messages where platform_origin(origin) = wanted)
        returning 1)
    select count(*) from removed;
end;

create or replace function drop_everywhere(dropped bigint[]) returns void language sql
begin atomic
    delete from records where id in (
        select record_id from messages
        where platform_origin(origin) in (select origin from messages where record_id = any(dropped)));
end;

-- `for_its_words` is false when it goes with a person. Others may then still say "Yes, agreed",
-- and a message that only lay in that person's private scope may still come into another.
drop function wipe_record;
create function wipe_record(wanted bigint, for_its_words boolean default true) returns setof text
language plpgsql as $$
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
    return next 'The file it was imported from';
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

    update versions set proposed_by = stand_in where author_id = any(selves) and proposed_by = any(names);
    update decisions set decided_by = stand_in where person_id = any(selves);
    update verifications set verified_by = stand_in where person_id = any(selves);
    update evidence set attached_by = stand_in where attached_by = any(sole);
    perform redraw(id, null) from versions
    where memory_id in (select memory_id from versions left join decisions on version_id = id
                        where array[author_id, person_id] && selves);
    perform redraw(null, id) from blockers where wanted in (owner_id, holder_id);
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

-- Any other login's pulse goes under the login's name, so none can pass for a worker.
create or replace function pulse(name text, working text[]) returns void
language sql security definer set search_path from current
begin atomic
    insert into pulses
    values (case session_user when 'scrubjay_worker' then name else session_user::text end,
            now(), working)
    on conflict (process) do update set at = now(), routes = working;
end;
grant execute on function pulse to scrubjay_api, scrubjay_gateway, scrubjay_importer;
